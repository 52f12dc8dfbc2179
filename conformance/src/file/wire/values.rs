//! The `values` of a wire file: envelope fields that the user's decoder insists on.

use protox::prost_reflect::{DynamicMessage, FieldDescriptor, Kind, ReflectMessage, Value};

use super::names::find_path;
use crate::base::{FileError, Hex, Shape, Tree, unknown};
use crate::wire::reflect;

/// The packet with the values of one entry of `values`.
pub fn filled(
    mut packet: DynamicMessage,
    values: Option<&Tree>,
) -> Result<DynamicMessage, FileError> {
    for (key, node) in values.map_or(Ok(&[][..]), Tree::entries)? {
        let path =
            find_path(&packet.descriptor(), key.text()?).map_err(|problem| key.error(problem))?;
        let field = &path[path.len() - 1];
        let value = match field.kind() {
            _ if field.is_list() || field.is_map() => None,
            Kind::Bool => Some(Value::Bool(node.read()?)),
            Kind::String => Some(Value::String(node.text()?.to_owned())),
            Kind::Bytes => Some(Value::Bytes(node.read::<Hex>()?.0.into())),
            Kind::Enum(values) => {
                let name = node.text()?;
                let all = Vec::from_iter(values.values());
                let found = all
                    .iter()
                    .find(|value| value.name() == name || value.number().to_string() == name);
                let choices = Vec::from_iter(all.iter().map(|value| value.name()));
                Some(Value::EnumNumber(
                    found
                        .ok_or_else(|| node.error(unknown("value", name, &choices)))?
                        .number(),
                ))
            }
            _ => integer(field, node)?,
        };
        let value = value.ok_or_else(|| {
            key.error(format!(
                "`{}` is no single integer, bool, enum, string or bytes",
                field.full_name()
            ))
        })?;
        reflect::set(&mut packet, &path, value);
    }
    Ok(packet)
}

/// `None` if the field holds no integer. A signed field also takes its bits, such as 0xffffffff for -1.
fn integer(field: &FieldDescriptor, node: &Tree) -> Result<Option<Value>, FileError> {
    let kind = field.kind();
    let (least, most): (i128, i128) = match reflect::integer(&kind, 0) {
        Some(Value::I32(_)) => (i32::MIN.into(), u32::MAX.into()),
        Some(Value::U32(_)) => (0, u32::MAX.into()),
        Some(Value::I64(_)) => (i64::MIN.into(), u64::MAX.into()),
        Some(_) => (0, u64::MAX.into()),
        None => return Ok(None),
    };
    let number = match node.text()?.trim().strip_prefix('-') {
        Some(digits) => {
            let magnitude = Tree::new(node.line, Shape::Text(digits.to_owned()));
            -i128::from(magnitude.read::<u64>()?)
        }
        None => node.read::<u64>()?.into(),
    };
    let name = field.full_name();
    if number < 0 && least == 0 {
        Err(node.error(format!("`{name}` is unsigned, so it cannot be {number}")))
    } else if !(least..=most).contains(&number) {
        let bits = most.count_ones();
        Err(node.error(format!("`{name}` holds only {bits} bits")))
    } else {
        Ok(reflect::integer(&kind, number as u64))
    }
}
