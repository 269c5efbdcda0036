"""Unoptimized baseline implementations: eager fp32, one game, batch 1, torch's default layout."""

import time

import torch
import torch.multiprocessing
from torch import Tensor, nn
from torch.nn import functional

from maskpong.agent.envs.training import PONG_MOVES, make_env
from maskpong.agent.model.checkpoint import Checkpoint
from maskpong.agent.model.preprocessing import Preprocessing


class BaselineNetwork(nn.Module):
    """The paper's network, written layer for layer as the paper gives it."""

    def __init__(self, actions: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            [nn.Conv2d(1, 32, 5, 1, 2), nn.Conv2d(32, 32, 3, 1, 1), nn.Conv2d(32, 64, 3, 1, 1)]
        )
        self.gates = nn.Conv2d(128, 256, 3, 1, 1)
        self.features = nn.ModuleList([nn.Conv2d(64, 32, 1) for _ in range(2)])
        self.attention = nn.ModuleList([nn.Conv2d(64, 1, 1) for _ in range(2)])
        self.output = nn.ModuleList([nn.Linear(3200, actions), nn.Linear(3200, 1)])

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> BaselineNetwork:
        network, state = cls(checkpoint.architecture.actions), {}
        for name, array in checkpoint.weights.items():
            tensor, (group, *middle, parameter_name) = torch.tensor(array), name.split(".")
            if group == "trunk":
                state[f"convs.{int(middle[0][-1]) - 1}.{parameter_name}"] = tensor
            elif group == "gates":
                state[name] = tensor
            elif middle[0] == "win":
                key = f"{middle[1]}.{int(group == 'values')}.{parameter_name}"
                if name.endswith("output.weight"):
                    tensor = tensor.view(-1, 100, 32).transpose(1, 2)
                state[key] = tensor.reshape(network.get_parameter(key).shape)
        network.load_state_dict(state)
        return network

    def forward(self, x: Tensor, lstm_state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor, tuple]:
        for conv in self.convs:
            x = functional.max_pool2d(conv(x), 2).relu()
        i, f, o, g = self.gates(torch.cat([x, lstm_state[0]], 1)).chunk(4, 1)
        cell = f.sigmoid() * lstm_state[1] + i.sigmoid() * g.tanh()
        hidden = o.sigmoid() * cell.tanh()
        logits, value = (
            output((features(hidden).relu() * attention(hidden).sigmoid()).flatten(1))
            for features, attention, output in zip(
                self.features, self.attention, self.output, strict=True
            )
        )
        return logits, value, (hidden, cell)


def create_initial_state() -> tuple[Tensor, Tensor]:
    return torch.zeros(1, 64, 10, 10), torch.zeros(1, 64, 10, 10)


@torch.no_grad()
def measure_inference_rates(checkpoint: Checkpoint, steps: int) -> dict[int, float]:
    """Return the steps per second of one greedy episode, keyed by thread count (1 and 2)."""
    network, rates = BaselineNetwork.from_checkpoint(checkpoint), {}
    env = make_env(checkpoint.game, checkpoint.preprocessing, checkpoint.moves)
    for threads in (1, 2):
        torch.set_num_threads(threads)
        observation, lstm_state = env.reset(seed=0)[0], create_initial_state()
        start_time = time.perf_counter()
        for _ in range(steps):
            logits, _, lstm_state = network(torch.from_numpy(observation)[None, None], lstm_state)
            observation = env.step(int(logits.argmax()))[0]
        rates[threads] = steps / (time.perf_counter() - start_time)
    return rates


def measure_a3c_rate(seconds: float, workers: int) -> float:
    """Return the steps per second of the authors' A3C, which tracks gradients at every step."""
    spawn = torch.multiprocessing.get_context("spawn")
    shared, rates = BaselineNetwork(len(PONG_MOVES)).share_memory(), spawn.Queue()
    processes = [
        spawn.Process(target=_run_a3c_worker, args=(shared, seconds, rates)) for _ in range(workers)
    ]
    for process in processes:
        process.start()
    return sum(rates.get() for _ in processes)


def _run_a3c_worker(shared: BaselineNetwork, seconds: float, rates) -> None:
    torch.set_num_threads(1)
    local, env = (
        BaselineNetwork(len(PONG_MOVES)),
        make_env("Pong", Preprocessing.create_blocks("Pong"), PONG_MOVES),
    )
    adam = torch.optim.Adam(shared.parameters(), 1e-4, amsgrad=True)
    observation, lstm_state, steps, start_time = (
        env.reset()[0],
        create_initial_state(),
        0,
        time.perf_counter(),
    )
    while time.perf_counter() - start_time < seconds:
        local.load_state_dict(shared.state_dict())
        lstm_state, rollout = (lstm_state[0].detach(), lstm_state[1].detach()), []
        for _ in range(20):
            logits, value, lstm_state = local(torch.from_numpy(observation)[None, None], lstm_state)
            log_policy = logits.log_softmax(1)[0]
            action = int(log_policy.exp().multinomial(1))
            observation, reward, terminated, truncated, _ = env.step(action)
            observation = env.reset()[0] if terminated or truncated else observation
            rollout.append((log_policy, action, value, reward))
        steps += len(rollout)
        discounted_return = local(torch.from_numpy(observation)[None, None], lstm_state)[1].detach()
        loss = torch.zeros(1, 1)
        for log_policy, action, value, reward in reversed(rollout):
            discounted_return = reward + 0.99 * discounted_return
            advantage, entropy = discounted_return - value, -(log_policy.exp() * log_policy).sum()
            loss += 0.25 * advantage**2 - log_policy[action] * advantage.detach() - 0.01 * entropy
        local.zero_grad()
        loss.backward()
        for shared_parameter, local_parameter in zip(
            shared.parameters(), local.parameters(), strict=True
        ):
            shared_parameter.grad = local_parameter.grad
        adam.step()
    rates.put(steps / (time.perf_counter() - start_time))
