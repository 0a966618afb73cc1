"""Postgres: everything that is about a patient is kept here, and nowhere else."""
