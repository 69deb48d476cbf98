"""Shifts effort toward the features and settings that have lately given new forms and new findings."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from generators.features import features_for
from generators.recipe import BATCH, MIXED, Profile, Recipe, seeded_recipe

FINDING_REWARD = 4.0  # A kernel with a new form earns 1.
_HALF_LIFE = 3000  # Kernels. What paid at the start of a long run has been used up.
_PRIOR = 40.0  # An arm counts as having had this many average kernels, so that luck does not decide.
_SHARPNESS = 4  # A kernel has about ten features, which all get its reward, so their rates differ little.
_LEAST, _MOST = 0.2, 12.0
_FAVOURING_SHARE = 0.5  # The other kernels are drawn as if there were no feedback.
_MOST_OVERRIDDEN = 0.25  # Of the kernels, by any one value of a setting.
_ALL = ""


@dataclass
class Feedback:
    """An arm is a feature's name, or a setting such as `level=0`."""

    tried: dict[str, float] = field(default_factory=dict)
    earned: dict[str, float] = field(default_factory=dict)

    def observe(self, arms: Iterable[str], reward: float, kernels: int = 1) -> None:
        for arm in (_ALL, *arms):
            self.tried[arm] = self.tried.get(arm, 0) + kernels
            self.earned[arm] = self.earned.get(arm, 0) + reward
        if self.tried[_ALL] >= 2 * _HALF_LIFE:
            self.tried, self.earned = ({arm: one / 2 for arm, one in old.items()} for old in (self.tried, self.earned))

    def weights(self) -> dict[str, float]:
        """Each arm's yield against the average, which is 1."""
        if not self.earned.get(_ALL) or not self.tried[_ALL]:
            return {}
        average = self.earned[_ALL] / self.tried[_ALL]
        rates = {arm: (self.earned[arm] / average + _PRIOR) / (tried + _PRIOR) for arm, tried in self.tried.items()}
        return {arm: min(max(rate**_SHARPNESS, _LEAST), _MOST) for arm, rate in rates.items()}


def _boosted(source: random.Random, weights: Mapping[str, float], setting: str, values: Iterable[object]) -> str | None:
    """A value that pays better than the average, as often as it does so; or None, to leave it to the recipe."""
    draw = source.random()
    for value in values:
        draw -= _MOST_OVERRIDDEN * min(max(weights.get(f"{setting}={value}", 1) - 1, 0), 1)
        if draw < 0:
            return str(value)
    return None


def choose(
    profile: Profile, seed: int, index: int, weights: Mapping[str, float], focus: Sequence[str] = ()
) -> tuple[Recipe, Profile]:
    """The recipe at a place in the seeded stream, and the profile to build it with."""
    source = random.Random(f"feedback {seed} {index}")
    aim = source.choice(focus) if focus else MIXED
    family, _, feature = aim.partition(".")
    names = [one.name for one in features_for(profile.target) if family in (MIXED, one.family)]
    favoured = [aim] if feature else []
    if weights and not feature and source.random() < _FAVOURING_SHARE:
        favoured = source.choices(names, [weights.get(name, _MOST) for name in names], k=source.randint(1, 2))
    # One draw for the batch, so that ptxas takes it in one run.
    if arch := _boosted(random.Random(f"arch {seed} {index // BATCH}"), weights, "arch", profile.architectures):
        profile = profile.on(arch)
    if profile.level is None and (level := _boosted(source, weights, "level", range(4))):
        profile = replace(profile, level=int(level))
    if profile.passes is None and (passes := _boosted(source, weights, "passes", profile.pipelines)):
        profile = replace(profile, passes=passes)
    return replace(seeded_recipe(seed, index, family), favoured=tuple(favoured)), profile
