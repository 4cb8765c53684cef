"""`hookctl`. Commands import what they need when they run, so that `status` stays quick."""
