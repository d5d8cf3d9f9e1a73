"""Writes tests/train/pytorch_fixtures.json: PyTorch's optimizers and schedules in float64, step by
step, and scikit-learn's metrics.

Run it with torch 2.16 and scikit-learn 1.9. Weights and gradients are multiples of 1/128 in
[-1, 1], so that every floating type holds them exactly.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from sklearn import metrics
from torch import Tensor, optim
from torch.optim import lr_scheduler

TARGET = Path(__file__).resolve().parents[1] / "tests/train/pytorch_fixtures.json"
STEPS, SIZE, EPOCHS = 6, 5, 24
ADAM = {"betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.1}
RMSPROP = {"alpha": 0.9, "eps": 1e-3, "weight_decay": 0.1}
OPTIMIZERS: dict[str, Callable[..., Any]] = {
    "sgd": partial(optim.SGD, weight_decay=0.1),
    "sgd momentum": partial(optim.SGD, momentum=0.9, dampening=0.25),
    "sgd nesterov": partial(optim.SGD, momentum=0.9, nesterov=True, weight_decay=0.1),
    "adam defaults": optim.Adam,
    "adam": partial(optim.Adam, **ADAM),
    "adamw defaults": optim.AdamW,
    "adamw": partial(optim.AdamW, **ADAM),
    "adagrad defaults": optim.Adagrad,
    "adagrad": partial(
        optim.Adagrad, lr_decay=0.5, weight_decay=0.1, initial_accumulator_value=0.25, eps=1e-3
    ),
    "rmsprop defaults": optim.RMSprop,
    "rmsprop momentum": partial(optim.RMSprop, momentum=0.5, **RMSPROP),
    "rmsprop centered": partial(optim.RMSprop, centered=True, **RMSPROP),
    "rmsprop both": partial(optim.RMSprop, momentum=0.5, centered=True, **RMSPROP),
}
SCHEDULES: dict[str, Callable[[Any], Any]] = {
    "step": lambda sgd: lr_scheduler.StepLR(sgd, 5, 0.5),
    "cosine": lambda sgd: lr_scheduler.CosineAnnealingLR(sgd, EPOCHS, 0.01),
    "warmup": lambda sgd: lr_scheduler.LinearLR(sgd, 1 / 4, total_iters=3),
    "warmup cosine": lambda sgd: lr_scheduler.SequentialLR(
        sgd, [SCHEDULES["warmup"](sgd), lr_scheduler.CosineAnnealingLR(sgd, EPOCHS - 4)], [4]
    ),
    "plateau min": lambda sgd: lr_scheduler.ReduceLROnPlateau(
        sgd, "min", 0.5, 1, threshold=0.05, cooldown=2, min_lr=0.02
    ),
    "plateau max": lambda sgd: lr_scheduler.ReduceLROnPlateau(sgd, "max", 0.5, 2),
}


def exact(*shape: int) -> Tensor:
    return torch.randint(-128, 129, shape).double() / 128


def trajectory(make: Callable[..., Any], start: Tensor, grads: Tensor, clip: float) -> list[Any]:
    """Two parameters; the second is in a group with its own rate and weight decay."""
    weights = [row.clone().requires_grad_() for row in start]
    groups = [{"params": weights[:1]}, {"params": weights[1:], "lr": 0.05, "weight_decay": 0.3}]
    optimizer = make(groups, lr=0.1)
    steps = []
    for step_grads in grads:
        for weight, grad in zip(weights, step_grads, strict=True):
            weight.grad = grad.clone()
        torch.nn.utils.clip_grad_norm_(weights, clip)
        optimizer.step()
        steps.append([round(value, 9) for value in torch.cat(weights).tolist()])
    return steps


def rates(make: Callable[[Any], Any], watched: list[float]) -> list[float]:
    sgd = optim.SGD([torch.zeros(1, requires_grad=True)], lr=0.2)
    schedule = make(sgd)
    result = []
    for metric in watched:
        result.append(sgd.param_groups[0]["lr"])
        sgd.step()
        schedule.step(*([metric] if isinstance(schedule, lr_scheduler.ReduceLROnPlateau) else []))
    return result


def scores() -> dict[str, Any]:
    logits = (exact(30, 4) * 8).round() / 8  # with ties
    logits[:, 3] = -2  # a class that is never predicted
    labels, flags = torch.randint(4, (30,)), torch.randint(2, (30, 4))
    averages = ["macro", "micro", "weighted"]
    f1 = partial(metrics.f1_score, zero_division=0)
    return {
        "logits": logits.flatten().tolist(),
        "labels": labels.tolist(),
        "flags": flags.flatten().tolist(),
        "confusion": metrics.confusion_matrix(labels, logits.argmax(1)).flatten().tolist(),
        "f1": [f1(labels, logits.argmax(1), average=name) for name in averages],
        "multilabel f1": [f1(flags, logits > 0, average=name) for name in averages],
        "binary f1": f1(flags[:, 0], logits[:, 0] > 0),
        "auc": metrics.roc_auc_score(flags[:, 0], logits[:, 0]),
        "multitask auc": metrics.roc_auc_score(flags, logits),
        "mae": metrics.mean_absolute_error(flags.flatten(), logits.flatten()),
        "rmse": metrics.root_mean_squared_error(flags.flatten(), logits.flatten()),
    }


def main() -> None:
    torch.manual_seed(0)
    start, grads = exact(2, SIZE), exact(STEPS, 2, SIZE)
    watched = (exact(EPOCHS) + 2).tolist()
    fixtures = {
        "start": start.tolist(),
        "gradients": grads.tolist(),
        "watched": watched,
        "metrics": scores(),
        **{name: rates(make, watched) for name, make in SCHEDULES.items()},
    }
    for name, make in OPTIMIZERS.items():
        fixtures[name] = trajectory(make, start, grads, torch.inf)
        fixtures[f"{name} clipped"] = trajectory(make, start, grads, 1.8)
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in fixtures.items()]
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
