"""Answer requests for lists and predictions, from the models that a process holds in memory.

Start at `recommender.py`. It gets a model from `model_cache.py`, has `lists.py` choose and order the items, and has
`response.py` put them in the API's terms.
"""
