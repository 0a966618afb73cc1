"""The Planners. They write drafts, and have no say in any verdict."""
