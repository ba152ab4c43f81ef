"""What every declaration of a kind must do. Each check raises AssertionError."""
