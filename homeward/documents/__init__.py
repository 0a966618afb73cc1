"""What people read, made by code from a plan and its chart. Nothing here adds clinical content."""
