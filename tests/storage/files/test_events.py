import io
import json

import pytest

from cascade_errors import InvalidError
from storage.files import ReadOptions, read_ratings
from storage.values import timestamps
from storage.values.events import STRENGTHS

TIME = 1_700_000_000


def read(content, types=STRENGTHS, **options):
    return read_ratings(io.BytesIO(content.encode()), ReadOptions(**options), events=types)


def column(parsed, *names):
    assert parsed.rejects.is_empty()
    rows = parsed.rows.select(names)
    return rows.to_series().to_list() if len(names) == 1 else rows.rows()


def test_an_order_line_keeps_its_details_and_equal_lines_stay_apart():
    header = "CustomerID,StockCode,InvoiceDate,Event Name,Qty,Revenue,InvoiceNo,list_id\n"
    parsed = read(header + f"a,b,{TIME},purchase,2.0,$9.50,007,L1\n" * 2 + "a,c,,view,NULL,,,\n")
    bought = ("a", "b", None, TIME * timestamps.SECOND, "purchase", 2, 9.5, "007", "L1")
    viewed = ("a", "c", None, None, "view", None, None, None, None)
    assert parsed.rows.drop("line").rows() == [bought, bought, viewed]


def test_the_usual_spellings_of_events_are_understood():
    meanings = {
        "VIEW": "view",
        "page_view": "view",
        "addtocart": "cart",
        "Add to Cart": "cart",
        "removeFromCart": "remove_from_cart",
        "transaction": "purchase",
        "thumbs-down": "dislike",
        "Liked": None,
    }
    parsed = read("user,item,event\n" + "".join(f"a,b,{name}\n" for name in meanings))
    assert column(parsed, "event") == list(meanings.values())


def test_a_type_of_the_store_comes_before_a_usual_spelling():
    parsed = read("user,item,event\na,b,buy\na,b,Buy\na,b,bought\n", types=[*STRENGTHS, "buy", "Buy"])
    assert column(parsed, "event") == ["buy", "Buy", "purchase"]


def test_unknown_events_are_all_named_and_can_be_explained():
    content = "user,item,FeedbackType\n" + "a,b,star\n" * 6 + "a,c,Left note\na,d,-1\na,e,1\n"
    (advice,) = read(content).advice
    assert "--event star=KNOWN --event 'Left note'=KNOWN --event -1=KNOWN --event 1=KNOWN" in advice
    parsed = read(content, events={"STAR": "like", "Left note": "0.4", "-1": "dislike", "1": "Left_note"})
    assert column(parsed, "event")[5:] == [None, "Left_note", "dislike", "Left_note"]


@pytest.mark.parametrize(("events", "message"), [({"a": "wink"}, "neither a strength"), ({"like": "1"}, "reserved")])
def test_a_bad_explanation_is_refused(events, message):
    with pytest.raises(InvalidError, match=message):
        read("user,item\na,b\n", events=events)


@pytest.mark.parametrize("header", ["event_name", "action", "type", "Was", ""])
def test_known_events_are_read_under_any_header(header):
    assert column(read(f"user,item,{header}\na,b,view\na,c,dislike\n"), "event") == ["view", "dislike"]


@pytest.mark.parametrize(
    ("header", "event"), [("plays", "play"), ("Play Count", "play"), ("weight", "play"), ("quantity", "purchase")]
)
def test_counts_alone_are_plays_or_purchases(header, event):
    content = f"user,item,{header}\na,b,9500\na,c,1\n"
    parsed = read(content)
    assert column(parsed, "event", "count") == [(event, 9500), (event, 1)]
    assert event in parsed.notes["counts_read_as"]
    assert column(read(content, events={event: "view"}), "event") == ["view", "view"]


def test_returns_and_zero_counts_are_skipped_and_counted():
    rows = "a,b,purchase,2\na,b,purchase,-1\na,b,refund,-0.5\na,c,purchase,0\na,d,view,0\n"
    parsed = read("user,item,event,quantity\n" + rows)
    assert column(parsed, "event", "count") == [("purchase", 2), ("view", None)]
    assert parsed.notes["skipped_as_returns"] == 2
    assert parsed.notes["skipped_as_zero"] == 1


def test_a_point_between_thousands_is_no_decimal_point():
    content = "user;item;plays\na;b;2.000\n"
    with pytest.raises(InvalidError, match="--decimal"):
        read(content)
    assert column(read(content, decimal=","), "count") == [2000]
    assert column(read("user;item;revenue\na;b;1.250\na;c;12,50\n"), "value") == [1250, 12.5]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (",play,1.5,,", "count: '1.5' is not a whole number"),
        (",play,many,,", "count: 'many' is not a whole number"),
        (",play,1000000001,,", "is more than 1,000,000,000"),
        (",play,,inf,", "value: 'inf' is not a number"),
        (",play,,1e300,", "is beyond"),
        (f",play,,,{'x' * 257}", "must have 1 to 256 characters"),
        ("4,view,,,", "event: 'view' stands beside a rating"),
        ("4,,2,,", "count: '2' stands beside a rating"),
        (",rating,,,", "stands without a rating"),
        (",wink,,,", "event: 'wink' is not a known event"),
    ],
)
def test_a_bad_event_is_set_aside_with_its_cause(cells, reason):
    parsed = read(f"user,item,rating,event,count,value,basket_id\na,b,4,,,,\na,c,{cells}\n")
    assert parsed.rows["item_id"].to_list() == ["b"]
    assert reason in parsed.rejects["reason"].item()


def test_an_event_called_rating_has_its_rating_as_its_value():
    parsed = read("USER_ID,ITEM_ID,EVENT_TYPE,EVENT_VALUE\na,b,RATING,9.0\na,c,purchase,120\n")
    assert column(parsed, "rating", "event", "value") == [(9, None, None), (None, "purchase", 120)]


def test_a_header_may_give_each_column_a_type():
    parsed = read(f"user_id:token\titem_id:token\trating:float\ttimestamp:float\na\tb\t2\t{TIME}\n")
    assert column(parsed, "rating", "timestamp") == [(2, TIME * timestamps.SECOND)]


@pytest.mark.parametrize("cells", [f"buy,{TIME}", f"{TIME},buy", f"4012,buy,{TIME}", f",{TIME},buy", f"buy,0.4,{TIME}"])
def test_events_and_times_are_found_without_a_header(cells):
    parsed = read(f"1,2,{cells}\n")
    assert column(parsed, "rating", "event", "timestamp") == [(None, "purchase", TIME * timestamps.SECOND)]


@pytest.mark.parametrize(
    ("content", "named", "options", "expected"),
    [
        ("user,item,Was\na,b,view\na,c,mag\n", "--column event=Was", {"columns": {"event": "Was"}}, ("view", None)),
        ("user,item,Was\na,b,read\n", "--event read=KNOWN", {"events": {"read": "view"}}, ("view", None)),
        ("user,item,action\na,b,3\n", "--event 3=KNOWN", {"events": {"3": "cart"}}, ("cart", None)),
        ("user,item,shelf\na,b,watch\n", "--ignore shelf", {"ignore": ["shelf"]}, (None, None)),
        ("1,2,,view\n1,3,0.5,\n", "--column rating=column_3", {"columns": {"rating": "column_3"}}, ("view", None)),
        ("user,item,plays,liked\na,b,2,t\na,c,3,f\n", "--ignore liked", {"ignore": ["liked"]}, ("play", 2)),
        ("user,item,feedback\na,b,1\na,c,5\n", "--column rating=", {"columns": {"rating": "feedback"}}, (None, None)),
        ("user,item,type\na,b,film\n", "--ignore type", {"ignore": ["type"]}, (None, None)),
        ("user,item,event,next\na,b,view,cart\n", "--ignore next", {"ignore": ["next"]}, ("view", None)),
        (
            "user,item,rating,Was\na,b,4,buy\n",
            "--column event=Was --ignore rating",
            {"columns": {"event": "Was"}, "ignore": ["rating"]},
            ("purchase", None),
        ),
        ("user,item,Mal\na,b,40\na,c,7\n", "--column count=Mal", {"columns": {"count": "Mal"}}, ("play", 40)),
        ("user,item,n\na,b,3\na,c,1\n", "--column count=n", {"columns": {"count": "n"}}, ("play", 3)),
        ("user,item,event,n\na,b,buy,3\n", "--column count=n", {"columns": {"count": "n"}}, ("purchase", 3)),
        ("user,item,view_count\na,b,4000\n", "--ignore view_count", {"ignore": ["view_count"]}, (None, None)),
        ("user,item,amount\na,b,30\n", "--column count=amount", {"columns": {"count": "amount"}}, ("play", 30)),
        ("user,item,value\na,b,2\n", "--column rating=value", {"columns": {"rating": "value"}}, (None, None)),
        ("user,item,rating,plays\na,b,4,30\n", "--ignore rating", {"ignore": ["rating"]}, ("play", 30)),
        ("user,item,weight\n" + "a,b,250\na,c,40\n" * 9, "--ignore weight", {"ignore": ["weight"]}, (None, None)),
        (f"1,2,900,{TIME}\n", "--column count=column_3", {"columns": {"count": "column_3"}}, ("play", 900)),
    ],
)
def test_a_doubtful_column_stops_the_import_until_an_option_settles_it(content, named, options, expected):
    with pytest.raises(InvalidError, match=named):
        read(content)
    assert read(content, **options).rows.select("event", "count").row(0) == expected


def test_attributes_of_users_and_items_are_not_taken_for_events_or_counts():
    rows = [
        f"{user},{item},view,{20 + user},{100 + item},{('ring', 'watch')[item % 2]},{user * item}\n"
        for user in range(6)
        for item in range(6)
    ]
    parsed = read("user,item,event,Alter,pages,type,shelf_id\n" + "".join(rows))
    assert parsed.notes["ignored"] == ["Alter", "pages", "type", "shelf_id"]
    likes = read("user,item,event,Alter,pages,type,shelf_id\n" + "".join(rows), ignore=["event"])
    assert set(column(likes, "event", "count")) == {(None, None)}


@pytest.mark.parametrize(
    "record", [{"user": 1, "events": [{"item": 2, "type": "view"}]}, {"user": 1, "item": 2, "actions": ["dislike"]}]
)
def test_nested_events_are_refused(record):
    with pytest.raises(InvalidError, match="one event a line"):
        read(json.dumps(record))
