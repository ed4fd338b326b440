"""What the registry answers.

A newer server may add fields, which are kept as attributes, and values, which is why a status,
role or kind is a plain string here.
"""

# ruff: noqa: F403 (every class of every file here is public)
from skillyard.models.access import *
from skillyard.models.base import *
from skillyard.models.context import *
from skillyard.models.curation import *
from skillyard.models.episodes import *
from skillyard.models.evals import *
from skillyard.models.evidence import *
from skillyard.models.experience import *
from skillyard.models.importing import *
from skillyard.models.induction import *
from skillyard.models.links import *
from skillyard.models.people import *
from skillyard.models.recall import *
from skillyard.models.search import *
from skillyard.models.skill_tests import *
from skillyard.models.skills import *
from skillyard.models.utility import *
from skillyard.models.webhooks import *
