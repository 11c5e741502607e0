"""Read what live monitoring has recorded, without waiting for its background work."""


def flush(api):
    """Store the lists that were served, as a web worker does every few seconds."""
    api.app.extensions["cascade"].recorder.flush()


def kept_lists(api, user_id):
    return api.ok("GET", f"/users/{user_id}/export")["served_lists"]
