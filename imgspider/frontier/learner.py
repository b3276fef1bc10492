from imgspider.frontier.orders import Deep


class Learner(Deep):
    pass


def traits_of(url, place):
    return ""


def with_parent_yield(traits, gain):
    return traits
