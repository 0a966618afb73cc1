"""The workflows. They hold control flow, and see only ids and counts."""
