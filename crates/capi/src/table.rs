//! Tables of constants.

use crate::array::deuteron_array;
use crate::handle::{Object, create, deuteron_handle, get};
use crate::operand::Operand;
use crate::status::{call, deuteron_status};
use deuteron_runtime as runtime;
use deuteron_runtime::internal::untyped::Type;

/// Values that kernels read as an array, and that can change without compiling again.
pub type deuteron_table = deuteron_handle;

pub(crate) struct Table {
    pub of: Type,
    pub bytes: runtime::Table<u8>,
}

impl Object for Table {
    const KIND: &str = "table";
}

/// Makes a table from numbers in main memory, in the order of memory.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_table_create(
    values: Option<&deuteron_array>,
    table: Option<&mut deuteron_table>,
) -> deuteron_status {
    create(table, || {
        let values = Operand::new(values, "the table")?.dense()?;
        if values.bytes() > 1 << 30 {
            return Err(values.refusal("exceeds 1 GiB; bind an array on the device instead"));
        }
        Ok(Table { of: values.array.declared_type()?, bytes: runtime::Table::new(&values.read(None)?) })
    })
}

/// Replaces its values by as many of the same type. Every later launch sees them.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_table_set(
    table: deuteron_table,
    values: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let (table, values) = (get::<Table>(table)?, Operand::new(values, "the array")?.dense()?);
        if values.array.declared_type()? != table.of {
            return Err(values.refusal(format_args!("must hold {}, as the table does", table.of)));
        }
        let len = table.bytes.len() / values.element.bytes;
        Ok(table.bytes.set(&values.with_len(len)?.read(None)?)?)
    })
}
