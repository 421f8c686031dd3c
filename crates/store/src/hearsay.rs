//! What agents have said about a thing, by its name.

use driveby_core::Line;

use crate::{Store, StoreError};

impl Store {
    /// The newest lines whose text may hold `name`, in any ASCII case. Some may hold it elsewhere.
    pub fn lines_naming(&self, name: &str, most: u32) -> Result<Vec<Line>, StoreError> {
        let literal = name.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let pattern = format!("%{}%", literal.to_ascii_lowercase());
        let sql = "SELECT body FROM lines WHERE lower(body) LIKE $1 ESCAPE '!'
                   ORDER BY id DESC LIMIT $2";
        self.bodies(sql, &[pattern.as_str().into(), i64::from(most).into()])
    }
}
