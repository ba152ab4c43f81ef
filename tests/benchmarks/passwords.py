"""Passwords as people choose them, in the places where people write them."""

import string

from tests.benchmarks.credentials import Sample

WORDS = ("dragon", "sunshine", "falcon", "mango", "saigon", "winter", "coffee", "purple", "monkey")
SETTINGS = (
    *("the password is <>", "The password is <>.", 'my password is "<>" ok'),
    *("password for the staging db is <>, go ahead", "login with admin / <>"),
    *("log in as admin with password <>", "user: root pass: <>", "pw: <>", "pwd=<>"),
    *("creds are admin:<>", "I changed the password to <> and it broke"),
    *("use <> as the password", "the wifi password's <>", "Password - <>", "password:\n<>\n"),
    *("the root password was <>", "sudo password <>", "username ci, password <>"),
    *("<> is the password", "mật khẩu là <>", "mật khẩu: <> nhé", "mat khau la <>", "mk: <>"),
    *("pass là <>", "mật khẩu của tài khoản admin là <>"),
    *("đăng nhập bằng tài khoản admin, mật khẩu <>", "đổi mật khẩu thành <> giúp mình"),
    *("Mật khẩu database là <>", "tk admin mk <>", '{"password": "<>"}', '{"dbPass":"<>"}'),
    *("{'passwd': '<>'}", '{\\"password\\": \\"<>\\"}', "db:\n  password: <>\n  port: 1"),
    *("  POSTGRES_PASSWORD: '<>'", "- MYSQL_ROOT_PASSWORD=<>"),
    *('- name: DB_PASSWORD\n  value: "<>"', "DB_PASS=<>\r\nX=1", 'SMTP_PASSWORD="<>"'),
    *("PGPASSWORD=<> psql -h db", "spring.datasource.password=<>", "<password><></password>"),
    *('<add key="DbPassword" value="<>" />', "define('DB_PASSWORD', '<>');"),
    *("'password' => '<>',", 'password := "<>"', 'const password: string = "<>";'),
    *('os.environ["DB_PASSWORD"] = "<>"', 'os.getenv("DB_PASSWORD", "<>")'),
    *('conn.setPassword("<>")', "**Password:** <>", "**Password**: `<>`"),
    *("| password | <> |", "mysql -u root -p<> app", "mysql -uroot -p'<>'"),
    *("tool --password <>", "tool --password='<>'", "tool --db-pass <>"),
    *("sshpass -p '<>' ssh x", "docker login -u me -p <>", "redis-cli -h x -a <>"),
    *("curl -u admin:<> https://a.test", "curl --user 'me:<>' a.test"),
    *("curl -d 'user=a&password=<>' a.test", "echo '<>' | sudo -S ls"),
    *("echo <> | docker login --password-stdin", "sqlcmd -S x -U sa -P '<>'"),
    *("keytool -storepass <>", "openssl rsa -passin pass:<>", "mongosh -u a -p <>"),
    *("ConvertTo-SecureString '<>' -AsPlainText", "echo 'root:<>' | chpasswd"),
    *("CREATE USER a WITH PASSWORD '<>';", "CREATE USER a IDENTIFIED BY '<>';"),
    *("postgres://app:<>@db:5432/x", "redis://:<>@cache:6379"),
    *("mongodb+srv://u:<>@c0.a.test/db", "https://me%40a.test:<>@host/x"),
    *("Server=x;User Id=sa;Password=<>;Encrypt=true", "jdbc:mysql://h/db?user=a&password=<>"),
    *("host=x user=a password=<> dbname=y", "root:<>@tcp(127.0.0.1:3306)/db"),
    *("machine a.test login me password <>", "requirepass <>", 'auth=("admin", "<>")'),
    *("JWT_SECRET=<>", "passphrase: <>", "test account: ci@a.test / <>"),
    *("Password for admin: <>", "the db pass is <>", "new password → <>"),
    *("temp password (<>) expires tomorrow", "my pw is <> lol", "password = <>"),
    *("Username: ci\nPassword: <>\nHost: x", "sign in with ci and <>", "u: admin p: <>"),
    *("the pin is <>", "passcode <>", "I set the admin password to '<>'"),
    "Here's the password for the zip file you asked about yesterday: <>",
    *("ssh in as root (password <>)", "mật khẩu mới của tôi là <>", "mật khẩu wifi: <>"),
    *("pass: <>", "Tài khoản: admin\nMật khẩu: <>", "MẬT KHẨU LÀ <>", "matkhau=<>", "密码是<>"),
    *("Passwort: <>", '{"user":"a","pass":"<>"}', '{"auth":{"userPassword":"<>"}}'),
    *("password: |\n  <>\n", "adminPassword: <> # change me", "REDIS_PW=<>"),
    *("export MYSQL_PWD=<>", "MAIL_PASSWORD = <>", "[db]\r\npasswd=<>\r\n"),
    *('master_password = "<>"', 'psycopg2.connect(user="a", password="<>")'),
    *('smtp.login("a@a.test", "<>")', 'await page.fill("#password", "<>")'),
    "docker run -e POSTGRES_PASSWORD=<> postgres",
    "kubectl create secret generic a --from-literal=password=<>",
    "helm install --set auth.rootPassword=<> x",
    *("curl https://a.test \\\n  -u me:<> \\\n  -s", "wget --http-password=<> x"),
    *("mysqldump -h x -P3306 -u a -p<> db", "az login -u a -p <>", "htpasswd -b f ci <>"),
    *("zip -P <> a.zip", "net user ci <> /add", "amqps://a:<>@mq/v", "sqlplus scott/<>@orcl"),
    *("Uid=a;Pwd=<>;", "ALTER ROLE a PASSWORD '<>';", '<input name="password" value="<>">'),
)


def typed_passwords(rng):
    def word():
        return rng.choice(WORDS)

    def some(length, alphabet=string.digits):
        return "".join(rng.choices(alphabet, k=length))

    alnum = string.ascii_letters + string.digits
    habits = {
        "word and digits": lambda: word() + some(3),
        "word and year": lambda: f"{word().title()}20{some(2)}!",
        "word at digits": lambda: f"{word().title()}@{some(4)}",
        "look-alikes": lambda: (word() + word()).replace("a", "@").replace("o", "0") + "#1",
        "generated": lambda: some(12, alnum),
        "with symbols": lambda: some(5, alnum) + some(1, "!#$%&*^") + some(6, alnum),
        "phrase": lambda: "-".join(word() for _ in range(4)),
        "plain words": lambda: word() + word(),
        "digits": lambda: some(8),
        "joined words": lambda: word() + some(1, "._") + word() + some(2),
    }
    for habit, choose in habits.items():
        for setting in SETTINGS:
            password = choose()
            yield Sample("typed", habit, setting.replace("<>", password), password, [password])
