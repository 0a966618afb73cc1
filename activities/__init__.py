"""The steps of the workflows. Each loads by id, calls the library, stores, and returns a small result."""
