"""Turn a profile into a page of items. Every kind of list, with every method, goes through these stages.

eligible items → pools: candidates, scores, boosts, impressions, diversity → places: pins, limits, exploration

No stage's order depends on how many items were asked for, so pages neither repeat nor skip.
"""

from typing import NamedTuple

from models.core.data import Ints
from models.ranking.ordering import Ranking
from service.serving import places
from service.serving.eligibility import eligible_items
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.pools import Pools
from service.serving.search import matches
from service.serving.targets import ListTarget


class Page(NamedTuple):
    """The part of a list that a request asked for."""

    listed: Ranking
    rejected: Ints | None  # the candidates that level 1 rejected, if it judged them and explanations were asked for


def page(loaded: LoadedModel, target: ListTarget, options: Options) -> Page:
    """Make the list as far as the request's page, and cut that out."""
    depth = options.depth
    eligible = eligible_items(loaded, target, options)
    found = None
    if options.query and not options.query.isspace():
        found = matches.find(loaded.matcher.segments, loaded.n_items, options.query)
        eligible &= found.relevance > 0

    pools = Pools(loaded, target, options, eligible, found)
    listed = places.fill(loaded, pools, options, depth)
    return Page(listed.take(slice(options.offset, None)), pools.rejected() if options.explain else None)
