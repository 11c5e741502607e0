"""Who may do what: API keys, their roles, and the dashboard's sessions."""
