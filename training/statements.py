"""Train the bundled detector's actor and polarity heads. Run it after `training.detector`.

    python -m training.statements DATA --work runs/detector --out src/evenhand/bundled/detector-de

It reads the detector in OUT and replaces its heads. Only the training split is used.
"""

from dataclasses import replace

from evenhand.claims.classifier.model import Encoder
from evenhand.claims.detector_v1.dataset import statement_dataset
from evenhand.claims.detector_v1.storage import HEADS, load_model, without_parts
from evenhand.claims.detector_v1.train import train_statements
from evenhand.claims.schema import text_digest
from training.bundling import parse_arguments, save_without_card
from training.detector_data import coded, extra_articles


def main() -> None:
    data, work, out = parse_arguments(__doc__)
    articles = coded(data / "news.jsonl", "train") + extra_articles(data, "train")
    articles += coded(data / "debatenet.jsonl", "train")
    # DEbateNet's categories are those of one debate, so the bundled detector has none.
    dataset = replace(statement_dataset(articles, None, str(data)), categories={})
    info, weights = load_model(out)
    seen = {text_digest(article.text) for article in articles}.union(info.training_articles)
    info = info.model_copy(update={"training_articles": sorted(seen)})
    encoder = Encoder(info.recipe.encoder)
    taught = train_statements(info, without_parts(weights, HEADS), encoder, dataset, None, work)
    save_without_card(out, work, *taught)


if __name__ == "__main__":
    main()
