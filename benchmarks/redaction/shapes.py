"""Texts with a made-up secret at `§`, and texts with none. The rules were tuned on these."""

import base64
import random
import string
import textwrap

_random = random.Random(7)


def generated(length: int, alphabet: str = string.ascii_letters + string.digits) -> str:
    return "".join(_random.choices(alphabet, k=length))


WORD, PUNCTUATED, MIXED = "blue" + "falcon", "Tr#ub!" + "dor&$x", "Wint3r" + "moon7"
PASSWORDS = (WORD, PUNCTUATED, MIXED)
TOKEN, HEX = generated(32), generated(40, "0123456789abcdef")
KEY_LINES = [generated(64, string.ascii_letters + string.digits + "+/") for _ in range(5)]
PEM = [f"-----{side} RSA PRIVATE " + "KEY-----" for side in ("BEGIN", "END")]
PEM[1:1] = [*KEY_LINES, "Zm9vYmFy=="]

# Each of these is tried with each of the passwords.
PASSWORD_PLACES = [
    "DB_PASSWORD=§",
    "export PGPASSWORD=§ && psql",
    "     3\tSMTP_PASS=§\n     4\tSMTP_PORT=25",
    "docker run -e MYSQL_ROOT_PASSWORD=§ mysql",
    "ENV ADMIN_PASSWORD §",
    "[db]\npassword = §\nport = 5432",
    "db:\n  password: §\n  user: app",
    "config.yml:4:  password: § # rotate",
    "password: |\n  §\n",
    "spring.datasource.password=§",
    'password = "§"',
    "password: str = '§'",
    'dbPass := "§"',
    "$config = ['passwd' => '§'];",
    'conn.setPassword("§");',
    'if password == "§":',
    "define('DB_PASSWORD', '§');",
    'os.environ["DB_PASSWORD"] = "§"',
    'os.getenv("DB_PASSWORD", "§")',
    '{\\"password\\": \\"§\\"}',
    "<password>§</password>",
    '<add key="SmtpPassword" value="§" />',
    "<name>db.password</name>\n<value>§</value>",
    '<property name="password">§</property>',
    "- name: DB_PASSWORD\n  value: §",
    '{"name": "DB_PASSWORD", "value": "§"}',
    '{"value": "§", "name": "DB_PASSWORD"}',
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "mysql -u root -p§ shop",
    "docker login -u ana -p § registry.acme.io",
    "tool --password § --verbose",
    "tool --db-password=§",
    "sshpass -p '§' ssh host",
    "redis-cli -h cache -a § ping",
    "sqlcmd -S db -U sa -P §",
    "curl -u ana:§ https://acme.io",
    "echo § | sudo -S reboot",
    "keytool -list -storepass §",
    "openssl rsa -passin pass:§",
    "CREATE USER app IDENTIFIED BY '§';",
    "ALTER ROLE app WITH PASSWORD '§';",
    "machine api.acme.io login ana password §",
    "machine api.acme.io\n  login ana\n  password §\n",
    "db.acme.io:5432:shop:app:§",
    "requirepass §",
    "postgres://app:§@db/shop",
    "app:§@tcp(db:3306)/shop",
    'requests.get(url, auth=("ana", "§"))',
    'smtp.login("ana", "§")',
    "My password is §.",
    "The password for the admin account is §, thanks",
    "Log in as ana with password § and open the report",
    "Change the password to §",
    "**Password:** §",
    "username: ana, password: §",
]


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _prefixed(prefix: str) -> tuple[str, str]:
    return "\n".join(prefix.format(n) + line for n, line in enumerate(PEM, 1)), KEY_LINES[2]


_ENCODED_PEM = _encoded("\n".join(PEM))
_OTHERS = [
    ('{"auths": {"acme.io": {"auth": "§"}}}', _encoded(f"ana:{WORD}")),
    ("//registry.acme.io/:_authToken=§", TOKEN),
    ("git clone https://§@git.acme.io/a.git", HEX),
    ("https://§:x-oauth-basic@git.acme.io/a.git", HEX),
    ("postgres://app:§@db.acme.io/shop", "ab/cd+" + "Ef9"),
    ("amqp://app:§@queue:5672", "p@ss" + "w@rd!x"),
    ("Authorization: Basic §", _encoded("a:bcdef")),
    ("curl -H 'X-Api-Key: §'", HEX),
    ("Cookie: theme=dark; sid=§", TOKEN),
    ("aws configure set aws_secret_access_key §", TOKEN),
    ("https://acme.io/f?X-Amz-Signature=§&a=1", HEX),
    ("Your API key is §.", TOKEN),
    ("passphrase: §", "correct horse " + "battery staple"),
    ("Pay with §, please", "4111 1111 " + "1111 1111"),
    ("Charge §.", "37828224" + "6310005"),
    ("The card number is §", "1234-5678-" + "9012-3456"),
    ("with cvv §", "737"),
    ("My PIN is §.", "4821"),
    ("Use §", "sk_" + "test_" + TOKEN),
    ("root:§:19000", "$6" + "$" + generated(8) + "$" + generated(60)),
    ('{"kty": "EC", "d": "§"}', TOKEN),
]
# Pairs of a text and the secret in it.
SECRETS = [
    *((place.replace("§", secret), secret) for place in PASSWORD_PLACES for secret in PASSWORDS),
    *((place.replace("§", secret), secret) for place, secret in _OTHERS),
    *map(_prefixed, ["{:6}\t", "{:6}→", "keys/id_rsa:{}:", "+", "-", "# ", "10:00:0{} INFO key "]),
    ("\n".join(PEM[:4]), KEY_LINES[2]),
    ("\n".join(PEM[2:]), KEY_LINES[2]),
    (" +\n".join(f'"{line}\\n"' for line in PEM), KEY_LINES[2]),
    (f"tls.key: {_ENCODED_PEM}", _ENCODED_PEM[200:240]),
    ("\n".join(textwrap.wrap(_ENCODED_PEM, 76)), _ENCODED_PEM[160:200]),
]

ORDINARY = [
    '{"password": "Password", "forgot_password": "Forgot your password?"}',
    '{"password": "Mot de passe", "token": "Jeton", "api_key": "API key"}',
    '{"password": "Passwort", "new_password": "Neues Passwort", "secret": "Geheimnis"}',
    'password: "密码"\nconfirm_password: Confirm password',
    "PWD=/home/ana/project1 OLDPWD=/tmp",
    '{"pwd": "/Users/ana/work/app2"}',
    "def login(password: str, token: Optional[str] = None, secret: SecretStr): ...",
    "interface User {\n  password: string;\n  apiKey?: string\n}",
    "token = lexer.next()",
    "token = tokens[i + 1]",
    "password = args.password",
    "password = getpass('Password: ')",
    "self.password = password",
    "const password = input;",
    "connect(user=user, password=db_password)",
    "return Auth{\n\tPassword: pw,\n\tToken: cfg.Token,\n}",
    "password: ${DB_PASSWORD}\nsecret: {{ vault_secret }}\ntoken: ${{ secrets.TOKEN }}",
    'API_KEY=your-api-key-here PASSWORD=<password> SECRET="..." TOKEN=$(cat token)',
    "password_file: /run/secrets/db\nsecretName: tls-cert\nmax_tokens: 4096",
    "--- PASS: TestLogin2 (0.00s)\npass: 12, fail: 0",
    "fetch(url, {credentials: 'include', auth: 'basic'})",
    "The password is required. The password is too short, and the token is expired.",
    "Use the --password flag, or --token TOKEN.",
    "Password: must have 8 characters",
    "Reset the password to continue.",
    "docker run -p 8080:80 -u 1000:1000 app && mkdir -p build && mysql -u root -p shop",
    "https://registry.acme.io:8443/@scope/pkg ssh://git@acme.io/a.git",
    "Order 4111111111111112 was placed at 1735689600000123.",
    'const header = "' + PEM[0] + '"\nconst footer = "' + PEM[-1] + '"',
    '<label for="password">Password</label><input type="password" name="password">',
    "-----BEGIN CERTIFICATE-----\n" + "\n".join(KEY_LINES) + "\n-----END CERTIFICATE-----",
]


def shows(secret: str, text: str) -> bool:
    """Whether the start or the end of the secret is left."""
    return secret[:5] in text or secret[-5:] in text
