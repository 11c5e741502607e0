"""Methods without personal taste: averages, biases and popularity. Other methods fall back on them."""
