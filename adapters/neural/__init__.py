"""What all networks share: one adapter base and one training loop."""
