"""Every signal, in one list."""

from models.methods.cascade.signals.affinity import AffinitySignal
from models.methods.cascade.signals.content import ContentSignal, TwinSignal
from models.methods.cascade.signals.description import DescriptionSignal, NewItemSignal
from models.methods.cascade.signals.nearest_users import NearestUsersSignal
from models.methods.cascade.signals.popularity import AudienceSignal, PopularitySignal, TrendSignal
from models.methods.cascade.signals.rating import RatingSignal
from models.methods.cascade.signals.repeats import RepeatSignal
from models.methods.cascade.signals.sequence import AfterSignal, BeforeSignal, NextSignal
from models.methods.cascade.signals.shared_users import BasketSignal, CosineSignal, TwoHopsSignal, WalkSignal
from models.methods.cascade.signals.signal import Signal
from models.methods.cascade.signals.taste import SvmSignal, TasteSignal
from models.methods.cascade.signals.timing import TimingSignal
from models.methods.cascade.signals.user import HistoryLengthSignal, MainstreamSignal

# To add a signal, list it here. Training, serving, explanations and the ablation follow this list.
SIGNALS: tuple[type[Signal], ...] = (
    # Neighbourhoods
    CosineSignal,
    WalkSignal,
    TwoHopsSignal,
    BasketSignal,
    NearestUsersSignal,
    NextSignal,
    AfterSignal,
    BeforeSignal,
    # Vectors and attributes
    TasteSignal,
    SvmSignal,
    AffinitySignal,
    ContentSignal,
    TwinSignal,
    RatingSignal,
    # The user's own rows
    RepeatSignal,
    TimingSignal,
    MainstreamSignal,
    # The item alone
    PopularitySignal,
    TrendSignal,
    AudienceSignal,
    DescriptionSignal,
    NewItemSignal,
    # The user alone
    HistoryLengthSignal,
)
