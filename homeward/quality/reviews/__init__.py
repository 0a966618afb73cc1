"""Learning from reviewers: one record for each stay, the figures over many, and the proposals."""
