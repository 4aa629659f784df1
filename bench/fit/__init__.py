"""Commands that fit the detectors' rules again."""
