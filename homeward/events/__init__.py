"""Admissions, discharges and their corrections: reading them, and finding the stay that each is about."""
