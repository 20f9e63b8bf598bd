"""Scores a model behind an OpenAI-compatible server on test tasks. Run it again, and it goes on where it stopped."""

import argparse

import assaygym

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("base_url", help="such as http://127.0.0.1:8000/v1")
parser.add_argument("--env", default="stem/all-v0")
parser.add_argument("--episodes", type=int, default=20)
parser.add_argument("--out", default="evaluation.jsonl")
args = parser.parse_args()

model = assaygym.HostedModel(args.model, args.base_url, sampling={"temperature": 0.7, "max_tokens": 4096})
summary = assaygym.run(args.env, model, out=args.out, episodes=args.episodes, samples=2, split="test", workers=8)

print(f"mean reward {summary.mean_reward} over {summary.scored} scored episodes of {summary.episodes}")
for outcome, count in summary.outcomes.most_common():
    print(f"{count:5} {outcome}")
if summary.stopped:
    print(f"stopped early: {summary.stopped}; {summary.last_error}")
