//! GraphQL requests, checked against a schema and answered from JSON.
//!
//! Fragments and directives are refused, since no client here sends them.

mod input;

use std::collections::BTreeMap;

use graphql_parser::query::{self, OperationDefinition, Selection};
use graphql_parser::schema::{self, Type, TypeDefinition};
use serde_json::{Map, Value, json};

use input::Variables;

type Selections = query::SelectionSet<'static, String>;
type FieldType = Type<'static, String>;

/// Given `Type.field` and its arguments: the field's value, an entry for `errors`, or `None` to
/// take the value from the parent object.
pub type Resolver<'a> = dyn FnMut(&str, &Value) -> Option<Result<Value, Value>> + 'a;

/// Is also given the parent object.
pub(crate) type ParentResolver<'a> =
    dyn FnMut(&str, &Value, &Value) -> Option<Result<Value, Value>> + 'a;

pub struct Graphql {
    types: BTreeMap<String, TypeDefinition<'static, String>>,
    /// Every type has it, and none declares it.
    type_name_field: schema::Field<'static, String>,
}

/// A field of a request that has passed every check.
struct Planned<'a> {
    key: String,
    name: String,
    /// `Type.field`.
    coordinate: String,
    arguments: Value,
    kind: &'a FieldType,
    within: Vec<Planned<'a>>,
}

impl Graphql {
    pub fn parse(definitions: &str) -> Self {
        // Descriptions are most of the text, and slow to parse.
        let bare: String = definitions.split("\"\"\"").step_by(2).collect();
        let document = schema::parse_schema::<String>(&bare).expect("a GraphQL schema");
        let types = document.into_static().definitions.into_iter().filter_map(|it| match it {
            schema::Definition::TypeDefinition(it) => Some((type_name(&it).to_owned(), it)),
            _ => None,
        });
        let type_name_field = schema::Field {
            position: graphql_parser::Pos::default(),
            description: None,
            name: "__typename".into(),
            arguments: Vec::new(),
            field_type: Type::NonNullType(Type::NamedType("String".into()).into()),
            directives: Vec::new(),
        };
        Self { types: types.collect(), type_name_field }
    }

    /// The reply to `{"query", "variables"}`, or how the request or the answer breaks the schema.
    pub fn execute(&self, request: &Value, resolver: &mut Resolver<'_>) -> Result<Value, String> {
        self.execute_with_parents(request, &mut |field, arguments, _| resolver(field, arguments))
    }

    pub(crate) fn execute_with_parents(
        &self,
        request: &Value,
        resolver: &mut ParentResolver<'_>,
    ) -> Result<Value, String> {
        let mut keys = request.as_object().into_iter().flat_map(Map::keys);
        if let Some(key) = keys.find(|key| !["query", "variables"].contains(&key.as_str())) {
            return Err(format!("unknown key `{key}`"));
        }
        let text = request["query"].as_str().ok_or("there is no query")?;
        let document = query::parse_query::<String>(text).map_err(|e| e.to_string())?.into_static();
        let [query::Definition::Operation(operation)] = &document.definitions[..] else {
            return Err("a request must be one operation".into());
        };
        let (root, declared, selections) = match operation {
            OperationDefinition::SelectionSet(it) => ("Query", &[][..], it),
            OperationDefinition::Query(it) => {
                ("Query", &it.variable_definitions[..], &it.selection_set)
            }
            OperationDefinition::Mutation(it) => {
                ("Mutation", &it.variable_definitions[..], &it.selection_set)
            }
            OperationDefinition::Subscription(_) => {
                return Err("subscriptions are not served".into());
            }
        };
        let mut variables = Variables::new(self, declared, &request["variables"])?;
        let plan = self.plan(root, selections, &mut variables)?;
        variables.check_all_used()?;
        let mut errors = Vec::new();
        let data = self.answer(&plan, &Value::Null, resolver, &mut errors)?;
        Ok(if errors.is_empty() {
            json!({"data": data})
        } else {
            json!({"data": data, "errors": errors})
        })
    }

    fn fields(&self, name: &str) -> &[schema::Field<'static, String>] {
        match self.types.get(name) {
            Some(TypeDefinition::Object(it)) => &it.fields,
            Some(TypeDefinition::Interface(it)) => &it.fields,
            _ => &[],
        }
    }

    fn plan(
        &self,
        parent: &str,
        selections: &Selections,
        variables: &mut Variables<'_>,
    ) -> Result<Vec<Planned<'_>>, String> {
        if selections.items.is_empty() && !self.fields(parent).is_empty() {
            return Err(format!("no field of {parent} is selected"));
        }
        let plan_one = |selection: &Selection<'static, String>| {
            let asked = match selection {
                Selection::Field(asked) if asked.directives.is_empty() => asked,
                _ => return Err("fragments and directives are not served".to_owned()),
            };
            let coordinate = format!("{parent}.{}", asked.name);
            let mut fields = self.fields(parent).iter().chain([&self.type_name_field]);
            let field = (fields.find(|field| field.name == asked.name))
                .ok_or_else(|| format!("there is no field {coordinate}"))?;
            let given = asked.arguments.iter().map(|(name, value)| (name, value));
            Ok(Planned {
                key: asked.alias.as_ref().unwrap_or(&asked.name).clone(),
                name: asked.name.clone(),
                arguments: (variables.arguments(&field.arguments, given))
                    .map_err(|error| format!("{coordinate}: {error}"))?,
                coordinate,
                kind: &field.field_type,
                within: self.plan(named(&field.field_type), &asked.selection_set, variables)?,
            })
        };
        selections.items.iter().map(plan_one).collect()
    }

    fn answer(
        &self,
        plan: &[Planned<'_>],
        parent: &Value,
        resolver: &mut ParentResolver<'_>,
        errors: &mut Vec<Value>,
    ) -> Result<Value, String> {
        let mut object = Map::new();
        for field in plan {
            let value = match resolver(&field.coordinate, &field.arguments, parent) {
                Some(Ok(value)) => value,
                Some(Err(error)) => {
                    errors.push(error);
                    Value::Null
                }
                None => (parent.get(&field.name).cloned())
                    .ok_or_else(|| format!("the fake has no answer for {}", field.coordinate))?,
            };
            let value = self.complete(field, field.kind, value, resolver, errors)?;
            object.insert(field.key.clone(), value);
        }
        Ok(object.into())
    }

    fn complete(
        &self,
        field: &Planned<'_>,
        kind: &FieldType,
        value: Value,
        resolver: &mut ParentResolver<'_>,
        errors: &mut Vec<Value>,
    ) -> Result<Value, String> {
        match (kind, value) {
            (Type::NonNullType(inner), value) if !value.is_null() => {
                self.complete(field, inner, value, resolver, errors)
            }
            (Type::ListType(inner), Value::Array(list)) => list
                .into_iter()
                .map(|it| self.complete(field, inner, it, resolver, errors))
                .collect(),
            (Type::NamedType(_), value @ Value::Object(_)) if !field.within.is_empty() => {
                self.answer(&field.within, &value, resolver, errors)
            }
            (_, value) => match self.check_value(kind, &value) {
                Ok(()) => Ok(value),
                Err(error) => Err(format!("reply {}: {error}", field.coordinate)),
            },
        }
    }
}

fn named(kind: &FieldType) -> &str {
    match kind {
        Type::NamedType(name) => name,
        Type::ListType(inner) | Type::NonNullType(inner) => named(inner),
    }
}

fn type_name<'a>(definition: &'a TypeDefinition<'static, String>) -> &'a str {
    match definition {
        TypeDefinition::Scalar(it) => &it.name,
        TypeDefinition::Object(it) => &it.name,
        TypeDefinition::Interface(it) => &it.name,
        TypeDefinition::Union(it) => &it.name,
        TypeDefinition::Enum(it) => &it.name,
        TypeDefinition::InputObject(it) => &it.name,
    }
}
