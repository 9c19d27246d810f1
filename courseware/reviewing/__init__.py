"""The page on which people mark: its links, its queue, the lecturer's list and the routes."""
