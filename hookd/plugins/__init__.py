"""The users' own hooks: commands, and Python functions kept warm in worker processes.

`loading` finds them, `selection` chooses those for an event, `runner` runs them, `answers` weighs
what they say, and `handler` joins all that to the dispatcher.
"""
