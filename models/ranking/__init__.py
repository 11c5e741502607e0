"""From any method's scores to a list: order, boosts, diversity, exploration, groups and explanations."""
