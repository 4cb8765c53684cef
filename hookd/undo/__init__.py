"""Each project's history, and taking it back.

`tracking` notices changes and finds their causes, `storage` keeps them, and `restore` reverses
them. The daemon loads none of these: it talks to `worker` through `link`.
"""
