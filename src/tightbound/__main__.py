from tightbound.cli import run

if __name__ == "__main__":
    raise SystemExit(run())
