"""What a careful team would do for a stay, written down apart from the rules, and how a plan measures up."""
