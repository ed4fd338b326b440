"""Made-up coding sessions, as an import sends them."""

EDIT = {"action": {"name": "edit", "arguments": {"paths": ["src/cart.ts"]}}, "result": "Done"}
READ = {"action": {"name": "read", "arguments": {"path": "src/cart.ts"}}, "result": "Done"}
SHOP, LEDGER = "github.com/acme/shop", "github.com/acme/ledger"


def shell(command, error=None, **arguments):
    result = f"Error: Exit code 1\n{error}".strip() if error is not None else "Exit code 0"
    return {
        "action": {"name": "shell", "arguments": {"command": command, **arguments}},
        "result": result,
    }


def session(*steps, project=SHOP, agent="claude-code"):
    steps = [shell(step) if isinstance(step, str) else step for step in steps]
    return {
        "task": "Fix the cart",
        "success": None,
        "project": project,
        "agent": agent,
        "steps": steps,
    }


def in_the_shop(number):
    return session(
        READ,
        f"grep -rn total{number} src | head -20",
        EDIT,
        f"pnpm vitest run src/cart{number}.test.ts -t adds{number} 2>&1 | tail -5",
        shell(
            "pnpm run lint", f"src/a{number}.ts:3:1: Unexpected console statement here (no-console)"
        ),
        EDIT,
        "pnpm run format && pnpm run lint",
        shell(
            "pnpm run test", f"Error: connect ECONNREFUSED 127.0.0.1:543{number} from the database"
        ),
        "docker compose up -d db",
        "pnpm run test",
        f"git add -A && git commit -m 'Fix bug {number}'",
    )


def in_the_ledger(number):
    steps = EDIT, "cargo +nightly fmt", "cargo clippy --all-targets -- -D warnings"
    return session(
        *steps, f"cargo test -p ledger-core posts_{number}", project=LEDGER, agent="codex"
    )
