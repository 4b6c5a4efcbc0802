"""Finding inputs, and telling what they hold without parsing them."""
