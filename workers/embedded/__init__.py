"""A real Temporal dev server and a real Postgres, kept in the data folder."""
