"""Fixed rules with a certified cut-off, and pilots that check them. docs/rule.md has the method."""
