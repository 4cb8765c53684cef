"""The users' own hooks: commands, and Python functions kept warm in worker processes.

`catalog` finds them, `runner` chooses and runs them, and `handler` joins them to the dispatcher.
"""
