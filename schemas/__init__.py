"""The contracts that cross package borders."""
