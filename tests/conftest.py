import os
import signal

from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A background job starts with Ctrl-C ignored, and would pass that on to the processes under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A developer's own settings must not point a test at a real knowledge base.
for name in [name for name in os.environ if name.startswith("KBQA_")]:
    del os.environ[name]
