"""The methods of both clients: one file for each group of routes."""

from skillyard._operations.access import Access
from skillyard._operations.context import LiveEpisodes
from skillyard._operations.curating import Curating
from skillyard._operations.episodes import Episodes
from skillyard._operations.evals import Evaluating
from skillyard._operations.evidence import Measuring
from skillyard._operations.experiences import Experiences
from skillyard._operations.feeds import Feeds
from skillyard._operations.importing import Importing
from skillyard._operations.inducing import Inducing
from skillyard._operations.links import Linking
from skillyard._operations.people import People
from skillyard._operations.publishing import Publishing
from skillyard._operations.pulling import Pulling
from skillyard._operations.reading import Reading
from skillyard._operations.recalling import Recalling
from skillyard._operations.refining import Refining
from skillyard._operations.reviewing import Reviewing
from skillyard._operations.searching import Searching
from skillyard._operations.skill_tests import SkillTests
from skillyard._operations.utility import Scoring
from skillyard._operations.webhooks import Webhooks


class Operations(
    Searching,
    Reading,
    Pulling,
    Publishing,
    Importing,
    Reviewing,
    SkillTests,
    Evaluating,
    Scoring,
    Episodes,
    LiveEpisodes,
    Recalling,
    Inducing,
    Experiences,
    Linking,
    Measuring,
    Refining,
    Curating,
    Feeds,
    Webhooks,
    People,
    Access,
):
    pass
