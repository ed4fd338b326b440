"""Shapes that were written after the rules were tuned. Do not tune on them: write new ones."""

from benchmarks.skill_format.redaction.shapes import KEY_LINES, generated

_PASSWORDS = ("silver" + "badger", "Qv?_" + "nT^e+k", "Harbor" + "1987", "b1ke=" + "Ride@42")
_PASSWORD_PLACES = [
    "app/.env.local:3:NEO4J_PASSWORD=§",
    "RUN MONGO_INITDB_ROOT_PASSWORD=§ ./seed.sh",
    "< rabbitmq_default_pass: §",
    "ssl.keystore.password = §",
    "[client]\nuser=root\npassword=§",
    "registry = { username = 'ana', password = '§' }",
    "<db:adminPassword>§</db:adminPassword>",
    '<param name="ftp_password" value="§"/>',
    '<setting name="Password"><value>§</value></setting>',
    "- key: SMTP_PASSWORD\n  value: '§'",
    'let password = String::from("§");',
    'cfg.Passwd = "§"',
    "settings['EMAIL_HOST_PASSWORD'] = '§'",
    'builder.username("ana").password("§").build()',
    'ftp.login(user="ana", passwd="§")',
    "helm registry login acme.io -u ana -p §",
    "mariadb-dump -uroot -p'§' shop",
    "svn checkout --username ana --password § https://acme.io/r",
    "xfreerdp /u:ana /p:§ /v:desk",
    "terraform apply -var 'db_password=§'",
    "unzip -P § backup.zip",
    "GRANT ALL ON shop.* TO app IDENTIFIED BY '§';",
    "sftp://deploy:§@files.acme.io:22/in",
    "Data Source=db;UID=sa;PWD=§",
    "level=info msg=connect password=§ retries=3",
    "The temporary password is: §",
    "I set my password to § yesterday.",
    "Account ana@acme.io, password §.",
    "login: ana\npw: §",
    "email\tpassword\nana@acme.io\t§",
]
_TOKEN, _HEX = generated(40), generated(48, "0123456789abcdef")
_KEY = [f"-----{side} EC PRIVATE " + "KEY-----" for side in ("BEGIN", "END")]
_KEY[1:1] = KEY_LINES
_OTHERS = [
    ("X-Auth-Token: §", _HEX),
    ("headers = {'Authorization': 'Token §'}", _HEX),
    ("https://x-access-token:§@git.acme.io/a", _TOKEN),
    ("webhook_signing_secret: §", _TOKEN),
    ('{"identitytoken": "§"}', _TOKEN),
    ("kubeadm join --token §", "k3x9ab." + _HEX[:16]),
    ("Here is the key: §", _TOKEN),
    ("card=§&exp=0431", "40128888" + "88881881"),
    ("Amex § ends soon", "3714 496353 " + "98431"),
]
SECRETS = [
    *((place.replace("§", secret), secret) for place in _PASSWORD_PLACES for secret in _PASSWORDS),
    *((place.replace("§", secret), secret) for place, secret in _OTHERS),
    *(
        ("\n".join(prefix + line for line in _KEY), KEY_LINES[3])
        for prefix in ("[pod/api-7d9 app] ", "        ", "// ", "Feb  3 10:00:01 web sh[41]: ")
    ),
    ("<br>".join(_KEY), KEY_LINES[3]),
    (str(_KEY), KEY_LINES[3]),
]

ORDINARY = [
    '{"password": "Salasana", "oldPassword": "Vanha salasana", "token": "Tunnus"}',
    '{"password": "Nenosiri"}',
    "password_label = Enter your password",
    '<label>Password:</label> <input name="password" required>',
    "pwd=/opt/app3 shell=/bin/bash",
    "def connect(host: str, password: str | None = None) -> Token:",
    "password?: Maybe<Scalars['String']>;",
    "password VARCHAR(255) NOT NULL,",
    "password = models.CharField(max_length=128)",
    "token = scanner.scan().value",
    "for token in tokens: kind = token.kind",
    "secret = base64.b64decode(blob)",
    "password = candidate",
    "auth = (user, password)",
    "setPassword(e.target.value)",
    "password: process.env.DB_PASSWORD,",
    "password: !Ref DBPassword",
    'PASSWORD="$1"',
    "client_secret: '********'",
    "token: INSERT_TOKEN_HERE",
    "Error: password authentication failed for user app",
    "The password was changed on Monday, and the secret is rotated monthly.",
    "Explain why the password is hashed with bcrypt.",
    "| Name | Password policy |\n| --- | --- |\n| Staff | Strict |",
    "12 passed, pass rate: 100%",
]
