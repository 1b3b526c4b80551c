import os

from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A developer's own settings must not point a test at a real knowledge base.
for name in [name for name in os.environ if name.startswith("KBQA_")]:
    del os.environ[name]
