"""Judging a plan against a chart and the rules. It reports and never edits, and no model has a say."""
