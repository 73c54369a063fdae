//! The guide's commands work, and print what it shows.

use crate::support::{Scene, have};

const SHOP: &str = "import glob

def tax(total):
    return total // 5

def migrate(db):
    done = db.execute('pragma user_version').fetchone()[0]
    for number, file in list(enumerate(sorted(glob.glob('migrations/*.sql')), 1))[done:]:
        db.executescript(open(file).read() + f'; pragma user_version = {number}')
        print('Applied', file)
    return db
";
const MIGRATE: &str = "import shop, sqlite3\nshop.migrate(sqlite3.connect('shop.db'))\n";
const TEST: &str = "import sqlite3, unittest, shop\nclass Shop(unittest.TestCase):\n  def test_tax(self): self.assertEqual(shop.tax(50), 10)\n";
const WORK: &str = r#"
if on 2; then
  grep -q '^+def shipping' $PROMPT || exit
  sed -i.old 's/else 5/else 7/' shop.py; sed -i.old 's/\[5, 0\]/[7, 0]/' tests/test_shop.py
  rm shop.py.old tests/test_shop.py.old; exit
fi
printf '\ndef shipping(total):\n    return 0 if total >= 100 else 5\n' >>shop.py
echo 'alter table orders add shipping' >migrations/2_shipping.sql
cat >>tests/test_shop.py <<END
  def test_free(self): self.assertEqual([shop.shipping(99), shop.shipping(100)], [5, 0])
  def test_kept(self): shop.migrate(sqlite3.connect(':memory:')).execute('select shipping from orders')
END
echo '{"for_user": ["Run `python3 migrate.py` before starting the shop"]}'"#;

#[test]
fn each_command_prints_what_is_shown() {
    if !have(&["python3"]) {
        return;
    }
    let mut scene = Scene::new();
    scene.write("shop.py", SHOP).write("migrate.py", MIGRATE).write("tests/test_shop.py", TEST);
    scene.write("migrations/1_orders.sql", "create table orders (total)\n");
    scene.write(".gitignore", "__pycache__\nshop.db\n").commit("Open the shop").implementer(WORK);
    scene.sh("python3 migrate.py");
    scene.install("loopdex", &format!("exec '{}' \"$@\"", Scene::EXECUTABLE));
    let blocks = include_str!("../../docs/guide.md").split("```console").skip(1);
    for step in blocks.flat_map(|block| block.split("\n```").next().unwrap().split("\n$ ").skip(1))
    {
        let mut lines = step.lines();
        let ran = scene.try_sh(lines.next().unwrap());
        lines.fold(ran.exits(0), |ran, line| ran.says(line));
    }
    assert_eq!(scene.git("branch --show-current"), "work");
    let order = "import shop, sqlite3; print(shop.shipping(99), *sqlite3.connect('shop.db').execute('select count(shipping) from orders'))";
    assert_eq!(scene.sh(&format!("python3 -c \"{order}\"")), "7 (0,)");
}
