"""A measured figure, and the bound that it is to keep."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    what: str
    figure: float
    bound: float
    is_least: bool

    @property
    def is_met(self) -> bool:
        return self.figure >= self.bound if self.is_least else self.figure <= self.bound

    def __str__(self) -> str:
        bound = f"at {'least' if self.is_least else 'most'} {self.bound:g}"
        return f"{self.what:42}{self.figure:8.2f}  {bound:12} {'' if self.is_met else 'MISSED'}"
