"""Methods that learn a weight from each item to each other, and score by summing over the likes."""
