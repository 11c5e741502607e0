def test_text_with_sql_and_percent_signs_stays_text(api):
    odd = "100%s %(rows)s $1'); --\\"
    api.rate(odd, odd, 5)  # creates the item
    api.rate(odd, odd, 5)  # finds it

    users = api.ok("GET", "/users")["items"]
    assert [user["user_id"] for user in users] == [odd]
    answer = api.ok("POST", "/recommendations", {"user_id": odd, "include_seen": True})
    assert answer["items"][0]["item_id"] == odd
