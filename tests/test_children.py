import resource

from imgspider.children import limit_process


def test_a_limit_that_is_refused_does_not_cost_the_others(monkeypatch):
    def as_on_macos(name, limits):
        if name == resource.RLIMIT_AS:
            raise ValueError
        held[name] = limits

    held = {}
    monkeypatch.setattr(resource, "setrlimit", as_on_macos)
    limit_process(AS=1, CPU=20)
    assert held == {resource.RLIMIT_CPU: (20, 20)}
