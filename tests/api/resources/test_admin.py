from tests.support import planted


def test_an_identical_waiting_retrain_is_returned(api):
    first = api.call("POST", "/admin/retrain")
    assert first.status == 202
    assert api.ok("POST", "/admin/retrain", {"method": "cascade"}) == first.body
    assert api.ok("POST", "/admin/retrain", {"method": "popular"}) != first.body
    assert api.ok("GET", f"/admin/jobs/{first.body['job_id']}")["status"] == "queued"
    assert api.ok("POST", f"/admin/jobs/{first.body['job_id']}/cancel")["status"] == "cancelled"
    assert api.ok("POST", "/admin/retrain") != first.body
    assert api.ok("GET", "/admin/jobs")["total"] == 3


def test_unknown_methods_and_parameters_list_the_valid_ones(api):
    for body, field, valid in [
        ({"method": "magic"}, "method", "trending"),
        ({"method": "trending", "params": {"speed": 1}}, "params.speed", "half_life"),
        ({"method": "trending", "params": {"half_life": -1}}, "params.half_life", "0.0001 to 10"),
    ]:
        reply = api.call("POST", "/admin/retrain", body)
        assert reply.fault == (422, field)
        assert valid in reply.body["error"]["message"]


def test_a_retrain_without_a_method_repeats_the_active_one(api):
    api.train("trending", half_life=0.5)
    job = api.ok("GET", f"/admin/jobs/{api.ok('POST', '/admin/retrain')['job_id']}")
    assert job["request"] == {"method": "trending", "params": {"half_life": 0.5}, "seed": 0}


def test_versions_have_reports_and_roll_back(trained):
    trained.train("popular")
    second, first = trained.ok("GET", "/admin/models")["items"]
    assert (second["active"], first["active"], first["data"]["ratings"]) == (True, False, len(planted.ratings()))
    assert first["report"]["validation"]["ndcg"] > second["report"]["validation"]["ndcg"]
    assert 0 < first["report"]["level1"]["candidates_rejected"] < first["report"]["level1"]["later_likes_kept"]
    assert trained.answer("jazz-fan-0", model=1)["model_version"] == 1
    assert trained.ok("POST", "/admin/models/1/activate")["held"]
    trained.sync()
    assert trained.answer("jazz-fan-0")["model_version"] == 1
    assert not trained.ok("POST", "/admin/models/2/activate")["held"]


def test_the_same_data_and_seed_give_the_same_artifact(trained):
    assert trained.train()["checksum"] == trained.ok("GET", "/admin/models")["items"][1]["checksum"]


def test_unknown_jobs_and_versions_are_not_found(api):
    for method, url in [
        ("GET", "/admin/jobs/7"),
        ("GET", f"/admin/jobs/{10**30}"),
        ("POST", "/admin/models/7/activate"),
    ]:
        assert api.call(method, url).body["error"]["status"] == 404
